"""The measures, intervals and rules for verdicts that findings share. Nothing here draws."""
