from tapgraph.cli import main

main()
