def recognise(subject):
    return None
