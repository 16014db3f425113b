"""What each result puts on its page and in its workbook."""
