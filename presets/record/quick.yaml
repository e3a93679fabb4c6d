# One fast try at each clip, to try the pipeline. Give it clips with --data FOLDER.
output_dir: output/record_quick
effort: fast
retry: false
keep_failures: true
