"""sgeval inside a training loop: rewards and runs in memory, over HTTP, and as a Trainer's callback."""
