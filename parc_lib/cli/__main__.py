from parc_lib.cli.main import main

main()
