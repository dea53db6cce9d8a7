"""A folder to work in, JupyterLab and the sliders."""
