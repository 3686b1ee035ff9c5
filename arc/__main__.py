from arc.entry import main

main()
