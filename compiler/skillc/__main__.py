from skillc.cli.main import main

main()
