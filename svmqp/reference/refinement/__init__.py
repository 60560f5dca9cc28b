"""The stages that improve a candidate until its gap is proved. `stages.REFINEMENT_STAGES` lists them."""
