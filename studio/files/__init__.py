"""Opening, saving, importing and exporting, each with the questions that it asks."""
