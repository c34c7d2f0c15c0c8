"""A simulated robot behind the hardware interface: nashwire agent pursuer-2 --hardware robot.py:Robot

It moves by the wall clock, whether or not anyone talks to it, and has a friction that the scenario does not know.
"""

import time

import nashwire


class Robot(nashwire.Hardware):
    def __init__(self):
        self.position, self.velocity, self.control = [10.0, 0.0], [0.0, 0.0], [0.0, 0.0]
        self.clock = time.monotonic()

    def read(self):
        self._catch_up()
        return self.position + self.velocity

    def apply(self, control):
        self._catch_up()
        self.control = list(control)

    def stop(self):
        self._catch_up()
        self.velocity, self.control = [0.0, 0.0], [0.0, 0.0]
        print("motors off", flush=True)

    def _catch_up(self):
        while self.clock < time.monotonic():
            self.clock += 0.001
            for axis in 0, 1:
                self.velocity[axis] += 0.001 * (self.control[axis] - 0.05 * self.velocity[axis])
                self.position[axis] += 0.001 * self.velocity[axis]
