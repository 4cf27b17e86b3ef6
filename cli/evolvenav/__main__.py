"""`python -m evolvenav`, which is how torchrun starts it."""

from evolvenav.main import main

if __name__ == "__main__":
    main()
