about: what each category of knowledge adds, and what it costs (Seyler et al.)
fixed:
  model: knowledge_crf
grid:
  model.categories:
    # Added one by one
    - [agnostic]
    - [agnostic, name]
    - [agnostic, name, kb]
    - [agnostic, name, kb, entity]
    # Left out one at a time
    - [name, kb, entity]
    - [agnostic, kb, entity]
    - [agnostic, name, entity]
