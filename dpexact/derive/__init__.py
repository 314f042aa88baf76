"""The rules. `probability` stands on `laws`, and `laws` on `calculus`; calls upward go through the
`Context`.
"""
