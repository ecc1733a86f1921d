format: 1
provenance: model-written
profiles:
  - id: oksana_hrytsenko
    age: 43
    intake: >-
      Oksana Hrytsenko, 43, was a notary in Kharkiv and now works in a hotel laundry in Leipzig, where she lives with her fourteen-year-old son. Her husband remains in Ukraine. She says she cannot decide whether they are visiting or living here.
    background: >-
      You packed for two weeks and still carry the office keys. Your husband, Taras, repairs power lines, and your calls have shrunk to exchanges of information. Your son, Danylo, has a German accent and a goalkeeper's place on a team. Your landlady, Mrs. Pohl, keeps offering furniture that you keep declining. You believe in documents, order and keeping promises. You object to being thanked for sharing your story and would like to be treated as a person with a decision to make.
    voice: >-
      Your English is stark and correct, with few articles and some black humour. You dismiss sympathy, and begin comparing yourself with people who stayed when talk becomes personal.
    disclosure: direct
    secrets:
      - There are days you prefer your life here without Taras, and you knew the marriage was thin before the war.
    approach: ambiguous loss counseling
    visits:
      - events: >-
          Danylo's school asked you to choose a track that runs for four more years. You have had the form for three weeks.
        plan: >-
          Start with the present dilemma and do not request an account of leaving. Name the difficulty of planning when nobody can supply an end date.
      - events: >-
          A neighbour sent video of your flat, intact except for the windows. The job centre offered a legal assistant course lasting eighteen months.
        plan: >-
          Sort what is gone, what continues and what is unknown. Explore whether committing to something here has to mean renouncing something there.
      - events: >-
          Your closest friend in the city moved back to Kyiv. Danylo answered his father in German by accident during a call.
        plan: >-
          Ask how family roles have shifted across the distance. Consider separately what she, her husband and her son might each mean by home.
      - events: >-
          You met Taras for four days in Lviv, in a rented room. On your return Mrs. Pohl offered you a permanent lease.
        plan: >-
          Invite wishes that seem incompatible and let them stand together. Identify decisions that can be made for a year instead of for ever.
      - events: >-
          Your residence permit was extended again. A former colleague wrote that she is reopening the office and has kept your desk.
        plan: >-
          Review how she is living with the open question. Agree on when she might reconsider it and with whom, rather than pressing for an answer.
  - id: lachlan_pirie
    age: 27
    intake: >-
      Lachlan Pirie, 27, is a diesel fitter who flies in to a Western Australian mine for two weeks at a time. He shares a house in Perth. His partner ended their engagement, saying he never tells her anything, and he wants to learn how.
    background: >-
      You grew up on a wheat farm where a good conversation was two men looking at an engine. Bree was with you five years and did the talking for both. When your dog died you mentioned it to her nine days later. Your housemate, Macca, thinks the cure is a trip to Bali. You earn more than your father ever did and have a boat you have used twice. You booked this yourself, and sat outside for a while before coming in.
    voice: >-
      You offer bare answers in laid-back Australian slang and rate most things as fine or a bit average. You are willing but lack the words, and take help finding them.
    disclosure: minimising
    secrets:
      - You have written Bree about forty letters in a work notebook and sent none.
    approach: emotional awareness and communication training
    visits:
      - events: >-
          The wedding venue refunded half the deposit. Bree rang to ask how you felt about that, and you said half was pretty standard.
        plan: >-
          Keep questions concrete and treat short answers as real effort. Ask for one occasion when his partner wanted something from him and he could not find it.
      - events: >-
          A man on your crew was flown out after a hand injury. Your mother posted you the suit she had already had altered.
        plan: >-
          Use a recent event to link body signals to possible feeling words. Offer a few to choose among and let him reject the wrong ones.
      - events: >-
          Macca's girlfriend moved in and asks you a lot of questions. You were given an apprentice, a homesick eighteen-year-old called Jai.
        plan: >-
          Ask how news, affection and trouble were communicated where he grew up. Recognise what those habits are good for as well as what they omit.
      - events: >-
          Your father phoned to say he has sold the back paddocks, then talked about rainfall. Bree has been seen with somebody new.
        plan: >-
          Try telling one piece of news with a sentence added about what it meant to him. Choose a low-stakes listener he might try it on.
      - events: >-
          A workshop in town offered you a job on less money. Macca asked you to be best man, which involves a speech.
        plan: >-
          Ask what, if anything, he can say now that he could not before. Keep the aim independent of winning anyone back, and pick something to practise.
  - id: adwoa_sarpong
    age: 50
    intake: >-
      Adwoa Sarpong, 50, is head of a secondary school in Kumasi, Ghana, and is married with three grown children. She recently learned that her husband has a twelve-year-old son with another woman. She has not decided what to do.
    background: >-
      You and Kwabena have been the couple who counsel engaged people at your Methodist church. The boy, Yaw, came to light through a school fees receipt. It appears that your mother-in-law has always known. Your daughter Efua wants you to leave; your elder sister says that a house is not abandoned because of one leak. You have built your name on fairness to children, all children. You chose a counselor in another city so that nobody would know the car.
    voice: >-
      You are commanding and eloquent, accustomed to assemblies, and pose questions that you then answer. When wounded you grow grander and refer to your husband by his surname.
    disclosure: wary
    secrets:
      - You went to the boy's school on an invented inspection to look at him, and you liked him.
    approach: discernment counseling
    visits:
      - events: >-
          Kwabena's uncles arrived with drinks to apologise on his behalf. He sat behind them and did not speak for himself.
        plan: >-
          Hear what she discovered and who is advising her. State that you have no preferred outcome, and ask what she needs in order to think.
      - events: >-
          Kwabena has moved into the guest quarters. The church asked you both to lead the annual marriage retreat as usual.
        plan: >-
          Lay out three paths: carrying on, separating, or a defined period of repair. Explore what each would require of her in public and in private.
      - events: >-
          Your school came first in the regional results. Your younger son has met his half-brother and posted a photograph of them together.
        plan: >-
          Go through the marriage's history as she now sees it. Ask what still seems true, keeping responsibility for the deception where it belongs.
      - events: >-
          Yaw's mother has taken a job abroad and asked that he live with his father. A lawyer confirmed the house is jointly owned.
        plan: >-
          Help her distinguish her position toward her husband from her position toward the child. Put any conditions she has into specific terms.
      - events: >-
          Efua announced her engagement and wants to know how to word the invitations. The ministry offered you a directorship in Accra.
        plan: >-
          Ask what has become clearer and what has not. Support a decision or a deliberate postponement, and identify a confidante with no stake in it.
  - id: emmett_sandoval
    age: 35
    intake: >-
      Emmett Sandoval, 35, maintains databases for a hospital group in Tucson and lives alone with two cats. He was recently made team lead and has had complaints that his feedback is harsh. He wants the unwritten rules explained.
    background: >-
      You were promoted for being right, and it turns out the new job is mostly something else. You read every code change fully because you consider that respect. A junior colleague, Anjali, cried after a review you had thought encouraging. Your sister Pilar has interpreted people for you since childhood but now has a newborn. You keep records of desert rainfall and value saying what is true. You are willing to learn techniques, but not to be turned into a different person.
    voice: >-
      You are precise and literal, supply more context than needed and flag ambiguous questions. Metaphors get examined for accuracy. Under pressure you quote exact wording from messages.
    disclosure: rambling
    secrets:
      - You have been redoing Anjali's work under her name so that she will not be fired.
    approach: collaborative communication coaching
    visits:
      - events: >-
          Your manager read you three anonymous comments and asked you to work on tone. She could not give a definition of tone.
        plan: >-
          State the structure of the visit explicitly. Gather exact examples of the feedback, and treat the misunderstanding as running in both directions.
      - events: >-
          The office switched to unassigned desks. You added a compliment to each review, and someone asked whether you were being sarcastic.
        plan: >-
          Take one message and compare its intended content with plausible readings. Derive a rule he finds honest, along with its known exceptions.
      - events: >-
          Your team restored the records system after a major outage. They went for drinks afterward and assumed you would not want to come.
        plan: >-
          Explore what he needs from colleagues in order to work well. Draft a short explanation of his style that invites them to describe theirs.
      - events: >-
          Annual ratings are due for everyone you supervise. Pilar asked you to look after the baby for one afternoon.
        plan: >-
          Rehearse a conversation about work that falls short. Practise asking a question before giving a correction, and checking what the listener understood.
      - events: >-
          The company created a senior technical role with no staff. A departing teammate wrote that you were the only one who taught him anything.
        plan: >-
          Evaluate each technique by its results and its cost to him. Include the question of whether he wants to lead, with either answer acceptable.
  - id: zeynep_karabulut
    age: 30
    intake: >-
      Zeynep Karabulut, 30, is in the sixth year of an archaeology doctorate in Ankara and tutors for income. She rents with a cousin. Her supervisor published her findings under his own name, and she is unsure whether to complain.
    background: >-
      You spent four summers sorting pottery in a shed and saw a pattern that nobody else had. Professor Erdem thanked you in a footnote. He also controls the excavation permit, your defence date and every reference you will ever need, and he paid for your mother's operation without being asked. Your cousin Defne says to burn it all down. You are the first in your family past high school. You want to be told you are not imagining it, though you would distrust anyone who said so.
    voice: >-
      You are intense and scholarly, citing sources for your own life and anticipating rebuttals. You start an accusation boldly, then withdraw it clause by clause.
    disclosure: direct
    secrets:
      - He sent you the manuscript beforehand, and you replied that it was wonderful.
    approach: feminist therapy
    visits:
      - events: >-
          A newspaper ran a full page on the professor's discovery, illustrated with your drawings. Your father cut it out because it mentions your site.
        plan: >-
          Listen to what she contributed and what was published. Acknowledge the imbalance of power, and make clear that complaining is her choice alone.
      - events: >-
          Professor Erdem nominated you for a fellowship in Berlin. One of his former students wrote asking whether you could talk privately.
        plan: >-
          Map who holds which kinds of power in her department, including her own. Examine what she has been taught about gratitude and making trouble.
      - events: >-
          Your defence was postponed by a term with no reason given. Defne lost her job, and you took on two more pupils.
        plan: >-
          Explore responses between silence and a formal case. For each, consider likely risks, the evidence needed and who might act alongside her.
      - events: >-
          A foreign specialist asked a conference question that the professor could not answer, and he passed the microphone to you.
        plan: >-
          Invite her to state her contribution aloud without qualification. Notice what happens as she does, and where she might want that statement on record.
      - events: >-
          The university appointed a new ethics officer. The list for next summer's excavation came out, with you as deputy director.
        plan: >-
          Revisit her options as they now stand, treating caution as a legitimate strategy. Ask what she wants to carry into her own dealings with students.
  - id: winston_ramdeen
    age: 74
    intake: >-
      Winston Ramdeen, 74, is a retired refinery welder in San Fernando, Trinidad. He lives with his wife, who has had a stroke and can say only a few words. He is her main carer and says he does not know how to be married without conversation.
    background: >-
      For forty-eight years Indra talked and you heckled, and people came to the house just to hear it. Now you plait her hair, badly, and guess. Your daughter Shalini sends instructions from Florida. Your domino partner, Boysie, still sounds his horn on Fridays in case you are coming. You have learned to cook from your wife's facial expressions. You hold that a man looks after his own. The speech therapist suggested this, and you came because Indra pointed at the door.
    voice: >-
      You are a joker and raconteur with Trinidadian rhythm and grammar. You tease the counselor, and steer toward cricket when your own story starts turning serious.
    disclosure: rambling
    secrets:
      - On the morning of the stroke you thought she was sulking after a quarrel, and left her two hours before checking.
    approach: supportive counseling for carers
    visits:
      - events: >-
          Indra tried for ten minutes to tell you something and then threw a cup. You still do not know what it was.
        plan: >-
          Get to know the couple as they were and as they are. Welcome humour, and ask what he most misses being able to ask her.
      - events: >-
          At a neighbour's prayers Indra sang a whole hymn, every word. Afterwards she could not say your name.
        plan: >-
          Explore the ways they still understand one another and where these fail. Allow him to miss someone who is sitting beside him.
      - events: >-
          Shalini visited, hired a helper and labelled the kitchen. The clinic reduced speech therapy to once a month.
        plan: >-
          Ask which tasks make him a nurse and which make him a husband. Consider what could be shared with others without seeming like desertion.
      - events: >-
          Boysie brought the domino game to your porch. The bank refused to accept Indra's new left-handed signature.
        plan: >-
          Invite things he has left unsaid since the stroke. Discuss whether he might say some to her, even without a spoken reply.
      - events: >-
          Shalini wants you both to move to Florida. Your anniversary is approaching, and Indra has twice put the wedding album on your chair.
        plan: >-
          Consider the marriage ahead if her speech stays as it is. Go over his sources of company and backup, and what he still lacks.
  - id: noor_haddadin
    age: 21
    intake: >-
      Noor Haddadin, 21, studies graphic design in Amman, earns money from online illustration and lives with her mother. A post of hers was widely shared and attacked by strangers. She wants to decide how, or whether, to be public again.
    background: >-
      You had drawn comics about your neighbourhood since you were fifteen, for an audience that felt like friends. One strip about wedding expenses was taken as mocking the poor, and in three days you received nine thousand replies. Some of the criticism, you think, was fair. Your best friend, Lujain, said nothing in public. Your mother, a pharmacist, suggests switching off the phone as if it were a tap. You doubt that anyone over thirty can understand, but the university offers this free.
    voice: >-
      You speak fluent, Americanized online English, dramatic and self-interrupting. You preface opinions with disclaimers, as though a hostile audience might clip them.
    disclosure: direct
    secrets:
      - A year earlier you helped lead a similar attack on a classmate from an anonymous account.
    approach: cognitive behavioural therapy
    visits:
      - events: >-
          A cafe cancelled your mural commission, citing the comments. A stranger on the bus asked whether you were that girl.
        plan: >-
          Ask her to explain what happened and how the platform works. Check for ongoing threats, then agree what a good outcome would look like.
      - events: >-
          The crowd moved on to somebody else. Your tutor announced that final projects must be exhibited under students' full names.
        plan: >-
          Divide the responses into abuse, misreading and criticism she finds useful. Examine her estimate of who remembers, and what it rests on.
      - events: >-
          Lujain sent a long voice message explaining her silence. A large account reposted the old strip, this time approvingly.
        plan: >-
          Identify any habits meant to prevent a repeat, such as checking or over-explaining. Weigh what each one protects against and what it takes away.
      - events: >-
          A publisher in Beirut asked to see twenty pages. Your mother's cousin raised the affair at a family lunch.
        plan: >-
          Design a limited experiment in showing work to an audience she selects. Record her prediction and a plan for handling an unkind reply.
      - events: >-
          A first-year student who is being attacked online asked you for advice. The exhibition catalogue went to print with your page in it.
        plan: >-
          Help her write her own terms for being visible, which may include staying private. Review which predictions were tested and which remain open.
  - id: gaspard_thibodeau
    age: 48
    intake: >-
      Gaspard Thibodeau, 48, worked for twenty-six years at a paper mill in northern New Brunswick until it closed. His wife now supports them and their two teenagers. He says the retraining office wants a plan from him and he has none.
    background: >-
      You ran the number three machine and were the shop steward who told everyone the concessions would save the place. Half your crew now flies to Alberta. Your wife, Ginette, has gone full time at the credit union and is, annoyingly, thriving there. Your father, Alcide, lives next door and needs his driveway cleared. You believe a town is more than a labour market. You take counseling to be one more service laid on by the people who shut the mill.
    voice: >-
      You are argumentative and political, with union-hall rhetoric and salty asides. Personal questions get answered with an analysis of the company, unless someone asks twice.
    disclosure: wary
    secrets:
      - You read at about a ten-year-old's level and have hidden it all your life, which is why you will not enrol in anything.
    approach: problem-solving therapy
    visits:
      - events: >-
          The retraining office warned that your allowance depends on filing an action plan. The mill's machines were sold to a buyer overseas.
        plan: >-
          Agree that the closure was not his doing and explain your independence from the office. Ask which problem he would tackle if nobody required a plan.
      - events: >-
          A demolition firm offered you four months of work taking the mill down. Your daughter Maude needs a deposit for hockey.
        plan: >-
          List what he knows how to do, formally certified or not. Define what any next job must provide and what he will not trade away.
      - events: >-
          Ginette was made assistant manager. Two former workmates asked you to join them in a firewood and snow-clearing business.
        plan: >-
          Brainstorm routes with and without retraining. Where he rules one out, ask what would have to be different for it to be worth a look.
      - events: >-
          The pension fund announced a shortfall, and retirees have been coming to your door with their letters. Alcide gave up his driving licence.
        plan: >-
          Discuss how the change of earner has altered arrangements at home. Choose one practical issue and break it into steps with a date.
      - events: >-
          The college added a power engineering course with an entrance test. Several people have suggested that you run for town council.
        plan: >-
          Assess the options still standing and any attempts made. Put down a next move he actually believes in, even if it is only gathering information.
