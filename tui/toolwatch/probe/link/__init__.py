"""The probe's side of the way to the viewer, and of the way back."""
