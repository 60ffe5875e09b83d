from teamrpc.server.main import main

main()
