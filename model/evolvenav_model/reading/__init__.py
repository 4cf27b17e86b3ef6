"""Reading what an instruction asks for."""
