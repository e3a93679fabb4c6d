"""The steps of the work. Each chooses its docks, its tool and what the viewport shows."""
