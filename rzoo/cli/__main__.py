"""`python -m rzoo.cli`, which is how `accelerate launch -m rzoo.cli train ...` starts each process."""

from rzoo.cli.main import main

main()
