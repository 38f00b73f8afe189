from rumorwatch.cli import main

if __name__ == "__main__":  # the scorer's process imports this module too
    main()
