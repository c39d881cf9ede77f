"""A producer, a restless teacher and a corrector, who go on whether or not nbwatch is alive."""

import random
import threading
import time
from contextlib import contextmanager, suppress

from tests.support import TOPICS, letter, put

LABELS = sorted(TOPICS)


class World:
    def __init__(self, space, seed):
        self.space, self.seed = space, seed
        self.sent = {}
        self.allowed = 0
        self._stopped = threading.Event()

    @contextmanager
    def running(self):
        threads = [threading.Thread(target=work) for work in (self._produce, self._churn)]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self._stopped.set()
            for thread in threads:
                thread.join()

    def correct(self, place, chance):
        """Move a filed document by hand, unless nbwatch has just moved it."""
        label = chance.choice([*LABELS, None])
        folder = self.space.sorted / label if label else self.space.unsure
        folder.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            (self.space.root / place).rename(folder / f"by hand {chance.getrandbits(60)}.txt")

    def _produce(self):
        chance = random.Random(self.seed)
        while not self._stopped.is_set() or len(self.sent) < self.allowed:
            if len(self.sent) >= self.allowed:
                time.sleep(0.002)
                continue
            number = len(self.sent)
            name = f"batch{number // 500}/scan{number % 500}.txt"
            topic = chance.choice([*LABELS, None])
            # Each kind of stranger is unsure until some of it have been confirmed.
            stranger = " ".join(
                f"{word}{number // 100}" for word in ["zor", "que", "wib", "dra", "ple"]
            )
            self.sent[name] = letter(topic, number + 100) if topic else f"{stranger} no{number}"
            (self.space.move_in if number % 2 else self.space.drop)(name, self.sent[name])
            time.sleep(0.001)

    def _churn(self):
        chance = random.Random(self.seed + 1)
        while not self._stopped.wait(0.03):
            one, other = (
                self.space.train / chance.choice(LABELS) / f"churn{chance.randrange(5)}.txt"
                for _ in range(2)
            )
            if not one.exists() or chance.random() < 0.3:
                put(one, letter(one.parent.name))
            elif chance.random() < 0.5:
                one.replace(other)
            else:
                one.unlink()
