from sgeval.cli import main

main(prog_name="sgeval")
