"""The purposes for which pursuit draws random numbers. Each is part of the hash, so no two share a number."""

from nashwire_schemas.rng import GAME

START, SENSOR_NOISE, PROBING_NOISE, PROCESS_NOISE, RANDOM_EVASION = range(GAME, GAME + 5)
