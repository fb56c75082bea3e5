"""Instruments that hold the audit against execution and against many builds. See docs/oracles.md."""
