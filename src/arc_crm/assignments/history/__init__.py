"""What happened at the company, as typed facts: a file for each part of the business."""
