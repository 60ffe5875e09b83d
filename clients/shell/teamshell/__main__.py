from teamshell.main import main

main()
