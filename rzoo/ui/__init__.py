"""The Gradio demo, a file per tab."""
