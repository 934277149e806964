from adflint.cli import main

main()
