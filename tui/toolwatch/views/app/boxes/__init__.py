"""The boxes under the panels, which ask a question or take typing."""
