from nashwire.cli import main

main()
