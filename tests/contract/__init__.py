"""What users rely on from release to release: the interface, stored files, the install and the manual."""
