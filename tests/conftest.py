from hypothesis import HealthCheck, settings
from seeding import IS_CHOSEN, SEED

settings.register_profile(
    "seeded",
    derandomize=not IS_CHOSEN,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure(config):
    if IS_CHOSEN:
        config.option.hypothesis_seed = SEED


def pytest_terminal_summary(terminalreporter, exitstatus):
    if IS_CHOSEN and exitstatus:
        terminalreporter.write_line(f"To repeat this run, set DPEXACT_SEED={SEED}")
