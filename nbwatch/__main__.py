from nbwatch.cli.main import main

main()
