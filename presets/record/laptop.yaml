# A fair try at each clip, and later starts after a fall. Give it clips with --data FOLDER.
output_dir: output/record
effort: balanced
keep_failures: true
