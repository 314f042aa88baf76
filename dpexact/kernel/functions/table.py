"""The functions, by their operators."""

from dpexact.kernel.functions.elementary import ABS, LOG, POWER
from dpexact.kernel.functions.gammas import GAMMA, POLYGAMMA, RISING
from dpexact.kernel.functions.incomplete import BETAINC, GAMMAINC

FUNCTIONS = {
    "pow": POWER,
    "log": LOG,
    "abs": ABS,
    "gamma": GAMMA,
    "polygamma": POLYGAMMA,
    "rising": RISING,
    "betainc": BETAINC,
    "gammainc": GAMMAINC,
}
