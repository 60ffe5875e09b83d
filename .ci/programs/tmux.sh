# A newer tmux than Debian's, since seats are tested under both.
conda_forge tmux-new tmux=3.6a
