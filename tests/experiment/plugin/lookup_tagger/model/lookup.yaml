_target_: lookup_tagger.Lookup
