"""What every stage needs: errors, progress, devices, memory and folders."""
