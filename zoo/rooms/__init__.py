"""Finding a room from a description and a dialogue: the model interface and the one retriever."""
