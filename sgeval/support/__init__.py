"""What every step needs: progress and warnings, signatures, and checks of the installation."""
