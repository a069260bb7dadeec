from secnvm.cli import main

main()
