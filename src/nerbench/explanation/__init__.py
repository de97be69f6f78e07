"""Why a CRF decided as it did."""
