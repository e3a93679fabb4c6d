"""PARC's stage 2: new terrains, paths over them, and generated, refined motions along those."""
