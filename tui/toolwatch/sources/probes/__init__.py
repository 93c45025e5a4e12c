"""From the reports of probes to the events of a run."""
