# PARC's rules, with the most thorough search. Give it clips with --data FOLDER.
output_dir: output/record_paper
effort: thorough
