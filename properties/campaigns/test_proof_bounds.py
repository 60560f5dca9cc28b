from properties.campaigns.proof_bounds import run_campaign


def test_float_bounds_campaign_sample_has_no_contradiction():
    counts, contradictions = run_campaign(1200, solve_every=7)

    assert contradictions == []
    assert counts["finite"] > 800
    assert counts["finite enclosures"] > 20
