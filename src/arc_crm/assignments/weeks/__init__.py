"""Weeks: several shifts of the same jobs at one company, whose rules a newcomer has to learn."""
