"""The tests, by area. `support` holds what they share, and `format1*` what version 0.1.0 stored."""
