"""What the keys do. Each `AppPart` here declares a few keys, with their actions and the state that they change."""
