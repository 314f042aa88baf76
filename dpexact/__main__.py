from dpexact.cli import main

main()
