"""What people have found out about claims."""
