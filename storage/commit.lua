return (append(1))
